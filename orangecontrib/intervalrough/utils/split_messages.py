"""Message text for a cross-validation split."""


def format_split(split: str, group_name: str) -> str:
    """Return a phrase that completes "The model was checked ...".

    `split` is "rows", "subjects" or "time"; `group_name` names the subject or time column.
    """
    if split == "time":
        return f"on later periods of '{group_name}', each predicted from earlier ones"
    if split == "subjects":
        return f"on subjects ('{group_name}') that it had not seen"
    return "on rows that it had not seen"
