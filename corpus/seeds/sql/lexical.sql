\c dev
/* a /* b */ */ SELECT E'\n\u00e9', $x$;$x$, 1e3, 0x1F, X'00' -- c
;;create view "é""" as select 'it''s' a