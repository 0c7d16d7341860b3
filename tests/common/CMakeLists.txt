rwconform_tests(rwc_common)
