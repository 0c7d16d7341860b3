
SELECT "dev"."public"."doubled"(rate) AS rate FROM public.raw_rates