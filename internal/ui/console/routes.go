package console

import "net/http"

// pages returns the views and actions of one namespace, of a folder, or of both.
// A server with neither has the lists that cover several namespaces.
func (s *scope) pages() *http.ServeMux {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /changes", s.awaitChange)
	view := func(pattern string, in section, show view) { routes.Handle("GET /views"+pattern, s.show(in, show)) }
	act := func(pattern string, w write) {
		routes.Handle("POST /actions"+pattern, perform(w.once))
		routes.Handle("POST /outcomes"+pattern, perform(w.lookUp))
	}
	view("/", "", notFound)
	if s.isFolderOnly() {
		view("/{$}", inFolder, s.folder)
	} else {
		view("/{$}", inInbox, s.inbox)
		view("/overview", inOverview, s.overview)
		view("/overview/runs", inOverview, s.selectedRuns)
	}
	if s.Cluster != nil {
		view("/approvals/{name}", inInbox, s.approval)
		view("/runs", inRuns, s.runs)
		view("/runs/{name}", inRuns, s.run)
		view("/runs/{name}/resume", inRuns, s.resumeForm)
		view("/sops", inSOPs, s.sops)
		view("/sops/{name}", inSOPs, s.sop)
		act("/approvals/{name}", write{send: s.vote, find: s.findVote})
		act("/runs/{name}/report", write{send: s.report, find: s.findReport})
		act("/runs/{name}/cancel", write{send: s.cancel, find: s.findCancel})
		act("/runs/{name}/resume", write{send: s.resume, find: s.findResume})
		act("/sops/{name}/start", write{send: s.start, find: s.findStart})
		routes.Handle("GET /downloads/evidence/{name}", serveDownload(s.evidence))
		routes.Handle("GET /downloads/evidence-keys", serveDownload(s.evidenceKeys))
	}
	if s.Folder != nil {
		view("/folder", inFolder, s.folder)
		view("/folder/{name}", inFolder, s.draft)
		routes.Handle("POST /actions/folder/{name}/simulate", perform(s.simulate))
	}

	return routes
}

func (s *scope) isFolderOnly() bool { return s.Cluster == nil && s.Folder != nil }
