shop:
  target: dev
  outputs:
    dev: {type: risingwave, host: 127.0.0.1, port: "{{ env_var('PGPORT', '4566') | int }}", user: root, pass: "", dbname: dev, schema: public}
