"""Commands that regenerate the generated files. Run them from the root of the checkout."""
