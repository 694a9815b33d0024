"""A batch's terms and life, and the places that its budget offers."""
