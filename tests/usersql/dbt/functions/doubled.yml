functions:
  - name: doubled
    arguments:
      - name: price
        data_type: float8
    returns:
      data_type: float8
