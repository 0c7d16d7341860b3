
SELECT id, id AS region_id FROM "dev"."public"."regions" WHERE active AND opened < updated AND code LIKE '0%'