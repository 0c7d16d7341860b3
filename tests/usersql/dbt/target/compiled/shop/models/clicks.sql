
CREATE SOURCE "dev"."public"."clicks" (id int) WITH (connector = 'datagen', datagen.rows.per.second = '1') FORMAT PLAIN ENCODE JSON