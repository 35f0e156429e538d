package cloudtest

import "ovnsight/backend/model/cloud/build"

// Builder returns the builder that is fed.
func (f *Feed) Builder() *build.Builder { return f.builder }
