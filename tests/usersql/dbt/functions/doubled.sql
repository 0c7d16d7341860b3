SELECT price * 2
