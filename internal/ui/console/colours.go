package console

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// colourCode matches the codes with which a terminal sets the style of text. It also matches two codes that grep and
// tput send with them, and that change no text: "clear the rest of the line" and "use the usual letters".
var colourCode = regexp.MustCompile(`\x1b(?:\[([0-9;:]*)m|\[0?K|\(B)`)

// styledText is a part of a text with one style. It has classes, since the content security policy forbids styles.
type styledText struct{ Classes, Text string }

// coloured splits a text at its colour codes. All other control characters are spelt out.
func coloured(text string) (parts []styledText) {
	var style textStyle
	add := func(plain string) {
		if plain != "" {
			parts = append(parts, styledText{style.classes(), untrusted.Text(plain)})
		}
	}
	start := 0
	for _, match := range colourCode.FindAllStringSubmatchIndex(text, -1) {
		add(text[start:match[0]])
		if setsStyle := match[2] >= 0; setsStyle {
			style.apply(text[match[2]:match[3]])
		}
		start = match[1]
	}
	add(text[start:])
	return parts
}

// hue is the name of a colour in the style sheet. It is empty for the page's own colour.
type hue string

// hues are in a terminal's order: one bit each for red, green and blue.
// Black and white are left out, since each would be invisible in one of the themes.
var hues = [8]hue{"grey", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

// textStyle has only what leaves a text readable. Codes that hide it or make it blink have no effect.
type textStyle struct {
	colour, background             hue
	bold, faint, italic, underline bool
}

func (s *textStyle) classes() string {
	var classes []string
	add := func(isSet bool, class string) {
		if isSet {
			classes = append(classes, "ansi-"+class)
		}
	}
	add(s.colour != "", string(s.colour))
	add(s.background != "", "on-"+string(s.background))
	add(s.bold, "bold")
	add(s.faint, "faint")
	add(s.italic, "italic")
	add(s.underline, "underline")
	return strings.Join(classes, " ")
}

// apply takes the parameters of one code, such as "1;31" or "38;5;208".
func (s *textStyle) apply(parameters string) {
	rest := strings.Split(parameters, ";")
	for len(rest) > 0 {
		// A code has its arguments after colons, or else in the parameters that follow.
		parts := strings.Split(rest[0], ":")
		code := numberIn(parts[0])
		rest = rest[1:]
		var chosen hue
		if takesColour := code == 38 || code == 48 || code == 58; takesColour && len(parts) > 1 {
			chosen, _ = extendedHue(parts[1:])
		} else if takesColour {
			chosen, rest = extendedHue(rest)
		}
		s.set(code, chosen)
	}
}

func (s *textStyle) set(code int, chosen hue) {
	switch code {
	case 0:
		*s = textStyle{}
	case 1:
		s.bold = true
	case 2:
		s.faint = true
	case 22:
		s.bold, s.faint = false, false
	case 3, 23:
		s.italic = code == 3
	case 4, 24:
		s.underline = code == 4
	case 30, 31, 32, 33, 34, 35, 36, 37, 90, 91, 92, 93, 94, 95, 96, 97:
		s.colour = hues[code%10]
	case 38, 39:
		s.colour = chosen
	case 40, 41, 42, 43, 44, 45, 46, 47, 100, 101, 102, 103, 104, 105, 106, 107:
		s.background = hues[code%10]
	case 48, 49:
		s.background = chosen
	}
}

// extendedHue reads "5, N" for one of 256 colours, or "2, R, G, B". It returns the arguments that are left.
func extendedHue(arguments []string) (hue, []string) {
	switch {
	case len(arguments) >= 2 && arguments[0] == "5":
		return paletteHue(numberIn(arguments[1])), arguments[2:]
	case len(arguments) >= 5 && arguments[0] == "2" && arguments[1] == "":
		// The form with colons leaves a place for a colour space.
		return nearestHue(numberIn(arguments[2]), numberIn(arguments[3]), numberIn(arguments[4])), arguments[5:]
	case len(arguments) >= 4 && arguments[0] == "2":
		return nearestHue(numberIn(arguments[1]), numberIn(arguments[2]), numberIn(arguments[3])), arguments[4:]
	default:
		return "", nil
	}
}

// paletteHue knows the 256 colours: 16 basic ones, a cube of 6 by 6 by 6, and shades of grey.
func paletteHue(index int) hue {
	const cubeStart, greysStart = 16, 232
	switch {
	case index < cubeStart:
		return hues[index%len(hues)]
	case index < greysStart:
		place := index - cubeStart
		return nearestHue(place/36, place/6%6, place%6)
	default:
		return "grey"
	}
}

// nearestHue mixes those of red, green and blue that are more than half as strong as the strongest.
func nearestHue(red, green, blue int) hue {
	index := 0
	for bit, strength := range []int{red, green, blue} {
		if strength > max(red, green, blue)/2 {
			index |= 1 << bit
		}
	}
	return hues[index]
}

// numberIn reads a parameter. One that is empty counts as 0.
func numberIn(parameter string) int {
	number, _ := strconv.Atoi(parameter)
	return number
}
