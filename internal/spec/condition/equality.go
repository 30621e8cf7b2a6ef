package condition

// EqualText returns the text that the value at Path must have, if that is all that the condition asks.
func (c Condition) EqualText() (text string, found bool) {
	comparesText := c.kind == quotedValue || c.kind == wordValue
	return c.value, c.operator == "==" && comparesText && len(c.Path) > 0
}
