package signin

import (
	_ "embed"
	"html/template"
	"net/http"
)

// Page is a message for someone who has no session, with the ways to go on.
type Page struct {
	Title, Text string
	Choices     []Choice
}

// Choice is a link that looks like a button.
type Choice struct{ Text, Link string }

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("").Parse(pageText))

// Write answers with the page.
func (p Page) Write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p) // The browser has gone.
}
