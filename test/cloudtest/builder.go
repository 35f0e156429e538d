package cloudtest

import "ovnsight/backend/model/cloud"

// Builder returns the builder that is fed.
func (f *Feed) Builder() *cloud.Builder { return f.builder }
