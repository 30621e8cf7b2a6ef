package launcher

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// serveLogs registers the node, with an address where the API server finds a kubelet's logs endpoint.
func (n *node) serveLogs(ctx context.Context, mgr ctrl.Manager) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{n.Certificate}, ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, n.Certificate.Certificate[0]) {
				return errors.New("only the API server reads logs here")
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.sendLog)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}

	address, self := listener.Addr().(*net.TCPAddr), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	if err := errors.Join(client.IgnoreAlreadyExists(n.Create(ctx, self)), n.live.Get(ctx, client.ObjectKeyFromObject(self), self)); err != nil {
		return errors.Join(err, listener.Close())
	}
	self.Status = corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port)}},
		Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}
	return errors.Join(n.Status().Update(ctx, self), mgr.Add(&manager.Server{Name: "logs", Server: server, Listener: listener, ShutdownTimeout: new(time.Duration(0))}))
}

func (n *node) sendLog(w http.ResponseWriter, r *http.Request) {
	key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}
	log, err := os.Open(filepath.Join(n.podDir(key), r.PathValue("container")+".log"))
	if err != nil {
		http.Error(w, "the container has not started", http.StatusBadRequest)
		return
	}
	defer log.Close()
	if lines, err := strconv.Atoi(r.URL.Query().Get("tailLines")); err == nil {
		if err := sendTail(w, log, lines); err != nil {
			return
		}
	}
	for {
		more := r.URL.Query().Get("follow") == "true" && n.sandboxOf(key).running()
		if _, err := io.Copy(w, log); err != nil || !more || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(exitPoll):
		}
	}
}

// sendTail reads a log to its present end, and sends its last lines.
func sendTail(w io.Writer, log io.Reader, lines int) error {
	// A kubelet rotates a log at this size, and serves only the newest file.
	const longestLog = 10 << 20
	tail := steplog.NewTail(steplog.Limit{Lines: lines, Bytes: longestLog})
	if _, err := io.Copy(tail, log); err != nil {
		return err
	}
	_, err := w.Write(tail.Bytes())
	return err
}
