"""The JSON Schema and the reference manual, both made from the declarations in the code."""
