"""The inspector: a page without a build step, and the two views of a user that it draws."""
