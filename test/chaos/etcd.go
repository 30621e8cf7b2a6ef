package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
)

// etcd is a client of its JSON gateway.
type etcd struct{ http *http.Client }

// change is the write or the deletion of a key.
type change struct {
	Type string
	KV   struct {
		Key, Value []byte
		Revision   int64 `json:"mod_revision,string"`
	}
}

var errCompacted = errors.New("etcd has dropped versions that were not read yet")

func newEtcd(dir string) etcd {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "etcd.sock:0"))
	}
	return etcd{&http.Client{Transport: &http.Transport{DialContext: dial}}}
}

func (e etcd) call(ctx context.Context, method string, arguments map[string]any) (io.ReadCloser, error) {
	body, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://etcd/v3/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := e.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("etcd answers %s", response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// watch hands over the changes in a folder of keys from a revision on, until the connection ends.
func (e etcd) watch(ctx context.Context, folder string, from int64, handle func(change)) error {
	keys := map[string]any{"key": []byte(folder + "/"), "range_end": []byte(folder + "0"), "start_revision": from}
	body, err := e.call(ctx, "watch", map[string]any{"create_request": keys})
	if err != nil {
		return err
	}
	defer body.Close()
	answers := json.NewDecoder(body)
	for {
		var answer struct {
			Result struct {
				Events    []change
				Compacted int64 `json:"compact_revision,string"`
			}
		}
		if err := answers.Decode(&answer); err != nil {
			return err
		}
		if answer.Result.Compacted > 0 {
			return errCompacted
		}
		for _, event := range answer.Result.Events {
			handle(event)
		}
	}
}

// revision returns that of the latest write.
func (e etcd) revision(ctx context.Context) (int64, error) {
	body, err := e.call(ctx, "kv/range", map[string]any{"key": []byte("/")})
	if err != nil {
		return 0, err
	}
	defer body.Close()
	var answer struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		}
	}
	err = json.NewDecoder(body).Decode(&answer)
	return answer.Header.Revision, err
}

// compact drops the versions that were replaced before a revision.
func (e etcd) compact(ctx context.Context, revision int64) error {
	body, err := e.call(ctx, "kv/compaction", map[string]any{"revision": revision})
	if err != nil {
		return err
	}
	return body.Close()
}
