"""A machine's past, judged again: what another model or other costs would have done."""
