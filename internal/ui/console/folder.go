package console

import (
	"cmp"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/sop-operator/sop-operator/internal/folder/authoring"
	"github.com/sop-operator/sop-operator/internal/folder/sopfile"
	"github.com/sop-operator/sop-operator/internal/value/suggest"
)

func validity(sop *sopfile.Loaded) badge {
	switch {
	case len(sop.Errors) > 0:
		return badge{bad, suggest.Count(len(sop.Errors), "error")}
	case len(sop.Warnings) > 0:
		return badge{waiting, suggest.Count(len(sop.Warnings), "warning")}
	}
	return badge{good, "Valid"}
}

func (s *scope) folder(r *http.Request) (page, error) {
	tree, err := s.Folder.Load()
	if err != nil {
		return page{}, err
	}
	var rows []sopRow
	for _, sop := range tree.SOPs {
		if !matches(r.FormValue("q"), sop.Name, sop.Spec.Description) {
			continue
		}
		s.Folder.Check(sop)
		link := "#/folder/" + url.PathEscape(filepath.Base(sop.Folder))
		rows = append(rows, sopRow{sop.Name, link, &sop.Spec, len(sop.Spec.Steps), validity(sop)})
	}
	return render("sops", "Folder", sopList{r.FormValue("q"), s.Folder.Dir, paginate(rows, r.URL, "page")})
}

// inTree finds an SOP by its folder, since two may have one name.
func (s *scope) inTree(folder string) (*sopfile.Loaded, sopfile.Tree, error) {
	tree, err := s.Folder.Load()
	isInFolder := func(sop *sopfile.Loaded) bool { return filepath.Base(sop.Folder) == folder }
	if i := slices.IndexFunc(tree.SOPs, isInFolder); i >= 0 {
		return tree.SOPs[i], tree, nil
	}
	return nil, tree, cmp.Or(err, authoring.Unknown.Errorf("%s holds no SOP", filepath.Join(s.Folder.Dir, folder)))
}

// draftView is an SOP of the folder.
type draftView struct {
	*sopfile.Loaded
	Validity badge
	Runbook  *runbook
	// Sources tells the page whether a simulation was made of the present files.
	Sources string
}

func (s *scope) draft(r *http.Request) (page, error) {
	sop, tree, err := s.inTree(r.PathValue("name"))
	if err != nil {
		return page{}, err
	}
	v := draftView{Loaded: sop, Sources: sourcesDigest(sop, tree)}
	// What only the configuration objects to can still be read and simulated.
	if len(sop.Errors) == 0 {
		v.Runbook = runbookOf(sop.Spec, s.Folder.Settings.DefaultExecutionMode)
	}
	s.Folder.Check(sop)
	v.Validity = validity(sop)
	return render("draft", sop.Name, v)
}
