CREATE TABLE customers (id int PRIMARY KEY, region varchar);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total numeric);
CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE SOURCE clicks (customer_id int, page varchar) WITH (connector = 'datagen');
