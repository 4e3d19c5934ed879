"""Attribution methods, which score each word of a pair. Explanations and the audit use them."""
