
"dev"."public"."revenue"