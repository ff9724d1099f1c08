"""The inspector: a page without a build step, and the views of a user that it draws."""
