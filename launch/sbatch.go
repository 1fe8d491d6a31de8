package launch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// Submit hands a script to sbatch, and returns the job's id and any remarks of the site's.
func Submit(ctx context.Context, script string) (id, remarks string, err error) {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return "", "", fmt.Errorf("--submit: %w; run this on the cluster's login node, or leave out --submit to get the script", err)
	}
	var stderr bytes.Buffer
	sbatch := exec.CommandContext(ctx, "sbatch", "--parsable")
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(script), &stderr
	out, err := sbatch.Output()
	remarks = strings.TrimSpace(stderr.String())
	if err != nil {
		return "", "", fmt.Errorf("sbatch did not take the job; change what it names, or see sinfo for what the cluster has:\n%s", cmp.Or(remarks, err.Error()))
	}
	answer := strings.TrimSpace(string(out))
	id, _, _ = strings.Cut(answer[strings.LastIndexByte(answer, '\n')+1:], ";") // a cluster's name may follow
	return id, remarks, nil
}
