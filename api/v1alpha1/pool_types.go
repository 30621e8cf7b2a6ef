package v1alpha1

// Pool is the Pods that wait for a run. Each serves one run, and is then replaced.
type Pool struct {
	// Size is how many Pods wait.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Size int32 `json:"size"`
}

// KeptPod is a Pod that has done an attempt of a run, and waits for the next.
type KeptPod struct {
	// Job names its Job.
	Job string `json:"job"`

	// Trust is a digest of the agent, the image, the access and the tools that it has worked with.
	// It gets no attempt that has others.
	Trust string `json:"trust"`
}
