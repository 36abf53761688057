"""Reading tables as plants save them."""
