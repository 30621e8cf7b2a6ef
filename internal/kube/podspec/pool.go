package podspec

import "strings"

// poolPrefix begins the names of the Jobs and Pods that were made for a pool.
const poolPrefix = "sop-pool-"

// IsFromPool reports whether a name is that of a Job or a Pod that was made for a pool.
func IsFromPool(name string) bool { return strings.HasPrefix(name, poolPrefix) }
