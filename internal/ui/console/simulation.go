package console

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/sop-operator/sop-operator/internal/folder/authoring"
	"github.com/sop-operator/sop-operator/internal/folder/sopfile"
	"github.com/sop-operator/sop-operator/internal/run/simulate"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

type simulationView struct {
	Run     runView
	Refused error
	// Sources is the digest of the files that were simulated.
	Sources string
}

func (s *scope) simulate(_ context.Context, folder string, values submission) (*outcome, error) {
	sop, tree, err := s.inTree(folder)
	if err == nil {
		err = authoring.Valid(sop)
	}
	if err != nil {
		return nil, err
	}
	request, err := startFormOf(&sop.Spec).request(values)
	if err != nil {
		return nil, err
	}
	var script simulate.Script
	if text := values["script"]; strings.TrimSpace(text) != "" {
		script, err = simulate.ParseScript(text, &sop.Spec)
		if err != nil {
			return nil, fmt.Errorf("the script: %w", err)
		}
	}
	run, refused := s.Folder.World(tree.SOPs).Run(sop.Object(), request, script)
	if run == nil {
		return nil, refused
	}
	v := simulationView{Run: viewOf(run, &url.URL{}), Refused: refused, Sources: sourcesDigest(sop, tree)}
	v.Run.Simulated = true
	result, err := render("simulation", "", v)
	return &outcome{Result: result.Body}, err
}

// sourcesDigest changes with the files of an SOP, and with those of every SOP that it starts.
func sourcesDigest(sop *sopfile.Loaded, tree sopfile.Tree) string {
	digest := sha256.New()
	seen := map[*sopfile.Loaded]bool{}
	var add func(*sopfile.Loaded)
	add = func(sop *sopfile.Loaded) {
		if seen[sop] {
			return
		}
		seen[sop] = true
		fmt.Fprintf(digest, "%q %q", sop.Files.Manifest, sop.Files.Steps)
		for _, step := range sop.Spec.Steps {
			callee := definition.Callee(&step)
			for _, other := range tree.SOPs {
				if callee != "" && definition.ObjectName(other.Name) == definition.Referent(callee) {
					add(other)
				}
			}
		}
	}
	add(sop)
	return fmt.Sprintf("%x", digest.Sum(nil))
}
