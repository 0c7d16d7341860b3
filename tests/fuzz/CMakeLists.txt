rwconform_tests(rwc_fuzz)
