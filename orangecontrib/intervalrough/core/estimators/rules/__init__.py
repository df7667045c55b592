"""Rule induction: a boosted rule ensemble (general rules) and MODLEM (exact rules)."""
