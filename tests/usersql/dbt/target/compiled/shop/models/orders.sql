
CREATE TABLE "dev"."public"."orders" (id int PRIMARY KEY, customer_id int, amount float8, placed timestamp)