package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// renewSecretVariables gives each variable from a Secret the value that is mounted now.
// The kubelet sets a variable only when the Pod starts, which may be long before a step.
func (p *process) renewSecretVariables() error {
	var variables []v1alpha1.EnvVar
	_ = json.Unmarshal([]byte(os.Getenv(protocol.EnvSecretVariables)), &variables) // Without the list, there are none.
	for _, variable := range variables {
		ref := variable.SecretKeyRef
		value, err := os.ReadFile(filepath.Join(string(p.site.Secrets), ref.Name, ref.Key))
		if err != nil {
			return fmt.Errorf("the variable %s needs the key %q of the Secret %q, which is gone", variable.Name, ref.Key, ref.Name)
		}
		isOld := func(entry string) bool { return strings.HasPrefix(entry, variable.Name+"=") }
		p.site.Env = append(slices.DeleteFunc(p.site.Env, isOld), variable.Name+"="+string(value))
	}
	return nil
}
