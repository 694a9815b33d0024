"""DialJury beside Turkle and Potato, each on its own default server."""
