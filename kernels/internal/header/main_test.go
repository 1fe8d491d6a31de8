package main

import (
	"os"
	"testing"
)

func TestHeaderIsCurrent(t *testing.T) {
	stored, err := os.ReadFile("../backend/ops.h")
	if err != nil {
		t.Fatal(err)
	}
	if string(stored) != header() {
		t.Error("ops.h differs from the Go structs; run make generate")
	}
}
