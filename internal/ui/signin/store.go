package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// leasePrefix is known to the admission policy that lets only the console write such Leases.
	leasePrefix = "console-session-"
	// labelSession has a hash of the person's subject.
	labelSession      = "sop-operator.io/console-session"
	annotationSession = "sop-operator.io/console-session"

	// mostSessions keeps one person from filling etcd. A further sign-in ends their oldest session.
	mostSessions = 20
)

// secret is the value of a session's cookie.
type secret string

func (s secret) leaseName() string { return leasePrefix + shortHash("name:"+string(s)) }

func (s secret) cipher() cipher.AEAD {
	key := sha256.Sum256([]byte("key:" + s))
	block, err := aes.NewCipher(key[:])
	utilruntime.Must(err) // The key has a valid length.
	aead, err := cipher.NewGCMWithRandomNonce(block)
	utilruntime.Must(err)
	return aead
}

func shortHash(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:20])
}

// session is a person's stay at the console.
type session struct {
	Person Person    `json:"person"`
	Expiry time.Time `json:"expiry"`
	// Realm is that of the store which has begun the session.
	Realm string `json:"realm"`
	// RefreshAt is when the person's token should be replaced.
	RefreshAt time.Time `json:"refreshAt"`
	// RefreshingUntil keeps other requests from using the refresh token too, which many providers take for theft.
	RefreshingUntil time.Time `json:"refreshingUntil,omitzero"`

	secret secret
	lease  *coordinationv1.Lease
}

// seal puts the session into its Lease.
func (s *session) seal() error {
	plain, err := json.Marshal(s)
	sealed := s.secret.cipher().Seal(nil, nil, plain, nil)
	s.lease.Annotations = map[string]string{annotationSession: base64.StdEncoding.EncodeToString(sealed)}
	return err
}

// store keeps sessions as Leases. It has no cache, so a sign-out holds at once on every replica.
type store struct {
	client    client.Client
	namespace string
	clock     clock.PassiveClock
	// realm names the issuer and its settings. When an admin changes those, the sessions from before end.
	realm string
}

// create gives a session its secret, and stores it.
func (st store) create(ctx context.Context, s *session) error {
	now := st.clock.Now()
	owner := client.MatchingLabels{labelSession: shortHash(s.Person.Subject)}
	if err := st.makeRoom(ctx, owner); err != nil {
		return err
	}
	s.secret = secret(rand.Text())
	s.Realm = st.realm
	s.lease = &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: st.namespace, Name: s.secret.leaseName(), Labels: owner},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(s.Person.Name),
			AcquireTime:          new(metav1.NewMicroTime(now)),
			LeaseDurationSeconds: new(int32(s.Expiry.Sub(now).Seconds()) + 1),
		},
	}
	if err := s.seal(); err != nil {
		return err
	}
	return st.client.Create(ctx, s.lease)
}

func (st store) makeRoom(ctx context.Context, owner client.MatchingLabels) error {
	var leases coordinationv1.LeaseList
	if err := st.client.List(ctx, &leases, client.InNamespace(st.namespace), owner); err != nil {
		return err
	}
	slices.SortFunc(leases.Items, func(a, b coordinationv1.Lease) int { return expiryOf(&b).Compare(expiryOf(&a)) })
	for i := mostSessions - 1; i < len(leases.Items); i++ {
		if err := st.client.Delete(ctx, &leases.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// load returns ErrSignedOut unless the secret is that of a session that has not expired.
func (st store) load(ctx context.Context, key secret) (*session, error) {
	s := &session{secret: key, lease: &coordinationv1.Lease{}}
	err := st.client.Get(ctx, client.ObjectKey{Namespace: st.namespace, Name: key.leaseName()}, s.lease)
	if apierrors.IsNotFound(err) {
		return nil, ErrSignedOut
	}
	if err != nil {
		return nil, err
	}
	sealed, errText := base64.StdEncoding.DecodeString(s.lease.Annotations[annotationSession])
	plain, errSeal := key.cipher().Open(nil, nil, sealed, nil)
	if errText != nil || errSeal != nil || json.Unmarshal(plain, s) != nil {
		return nil, ErrSignedOut
	}
	if s.Realm != st.realm || !st.clock.Now().Before(s.Expiry) {
		return nil, ErrSignedOut
	}
	return s, nil
}

// update fails with a conflict if the session has changed since it was loaded.
func (st store) update(ctx context.Context, s *session) error {
	if err := s.seal(); err != nil {
		return err
	}
	return st.client.Update(ctx, s.lease)
}

func (st store) delete(ctx context.Context, key secret) error {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: st.namespace, Name: key.leaseName()}}
	return client.IgnoreNotFound(st.client.Delete(ctx, lease))
}

// deleteExpired removes the Leases of sessions that have ended by themselves.
func (st store) deleteExpired(ctx context.Context) error {
	var leases coordinationv1.LeaseList
	err := st.client.List(ctx, &leases, client.InNamespace(st.namespace), client.HasLabels{labelSession})
	for i := range leases.Items {
		if lease := &leases.Items[i]; st.clock.Now().After(expiryOf(lease)) {
			err = errors.Join(err, client.IgnoreNotFound(st.client.Delete(ctx, lease)))
		}
	}
	return err
}

func expiryOf(lease *coordinationv1.Lease) time.Time {
	start := ptr.Deref(lease.Spec.AcquireTime, metav1.MicroTime{})
	return start.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
}
