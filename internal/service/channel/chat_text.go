package channel

import (
	"fmt"
	"unicode/utf16"
)

// length counts UTF-16 code units, as the chat services do.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// chatText returns a message's text within a service's limit.
// A notice that is cut says so in its last line, which is just above its buttons.
func chatText(message Message, limit int) string {
	if !message.Verbatim || length(message.Text) <= limit {
		text, _ := fit(message.Text, limit)
		return text
	}
	warning := "\n\nTHIS MESSAGE IS CUT: about %d more characters did not fit."
	switch {
	case len(message.Buttons) > 0 && message.Link != "":
		warning += " Read them in the console before you vote."
	case len(message.Buttons) > 0:
		warning += " Read them with kubectl sop pending before you vote."
	}
	all := length(message.Text)
	kept, keptLength := fit(message.Text, limit-length(fmt.Sprintf(warning, all)))
	return kept + fmt.Sprintf(warning, all-keptLength)
}
