package io

import (
	"errors"
	"fmt"
	"io"
	"os"
	signals "os/signal"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/disk"
	"github.com/weftgraph/weft/io/internal/sheet"
)

// A Column is one column of a table of results. It has a Name, and is of one of three kinds:
//
//   - Text has Names ([]string), and in Picks ([]int32) a place in Names for each row.
//   - Whole numbers are in Ints ([]int32).
//   - Other numbers are in Floats ([]float32). If Width is above 0, each row is a vector of that many.
type Column = sheet.Column

const npySuffix = ".npy"

// tableFormats holds the writer for each ending of a name.
var tableFormats = map[string]func(sheet.Table, io.Writer) error{
	".csv":     writeCSV,
	".tsv":     func(t sheet.Table, w io.Writer) error { return t.WriteDelimited(w, '\t') },
	".csv.gz":  writeGzippedCSV,
	".parquet": sheet.Table.WriteParquet,
	npySuffix:  sheet.Table.WriteRecords,
}

func writeCSV(t sheet.Table, w io.Writer) error { return t.WriteDelimited(w, ',') }

func writeGzippedCSV(t sheet.Table, w io.Writer) error {
	packed := gzip.NewWriter(w)
	if err := writeCSV(t, packed); err != nil {
		return err
	}
	return packed.Close()
}

func tableSuffix(path string) (string, error) {
	for suffix := range tableFormats {
		if strings.HasSuffix(strings.ToLower(path), suffix) {
			return suffix, nil
		}
	}
	return "", usage.Errorf("the name %s does not tell a format; end it in .csv, .tsv, .csv.gz, .parquet or .npy", path)
}

func isStandardOutput(path string) bool { return path == "" || path == "-" }

// idsBeside names the file that says what the rows of a .npy matrix are.
func idsBeside(path string) string { return path[:len(path)-len(npySuffix)] + ".ids.csv" }

// CheckTablePlace returns an error, before any work is spent, if a table cannot be written to path
// or would replace a file that it may not. Both "" and "-" are standard output.
func CheckTablePlace(path string, force bool) error {
	if isStandardOutput(path) {
		return nil
	}
	suffix, err := tableSuffix(path)
	if err == nil {
		err = CheckFilePlace(path, force)
	}
	if err == nil && suffix == npySuffix {
		err = CheckFilePlace(idsBeside(path), force)
	}
	return err
}

// WriteTable writes columns of one length, whole or not at all, in the format that the name's ending
// tells: .csv, .tsv, .csv.gz, .parquet or .npy. For "" or "-" it writes CSV to standard output.
//
// NAME.npy is a structured array. But if there is a vector column, it is the plain matrix, and the
// other columns go to NAME.ids.csv. In CSV and TSV, text that a spreadsheet would run as a formula
// gets a leading apostrophe.
func WriteTable(path string, columns []Column) error {
	table := sheet.New(columns)
	if isStandardOutput(path) {
		return printTable(table)
	}
	suffix, err := tableSuffix(path)
	if err != nil {
		return err
	}
	vectors, others := table.Split()
	return disk.Write(path, func(w io.Writer) error {
		if suffix != npySuffix || !vectors.HasColumns() {
			return tableFormats[suffix](table, w)
		}
		if err := vectors.WriteMatrix(w); err != nil || !others.HasColumns() {
			return err
		}
		// The matrix has not appeared yet, so a failure here leaves neither file.
		return disk.Write(idsBeside(path), func(w io.Writer) error { return writeCSV(others, w) })
	})
}

// printTable takes a reader that has had enough, such as head, for the end of the job.
func printTable(table sheet.Table) error {
	closed := make(chan os.Signal, 1)
	signals.Notify(closed, syscall.SIGPIPE) // or the runtime would end the process
	defer signals.Stop(closed)
	if err := writeCSV(table, os.Stdout); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot print the table: %w; name a file with -o", err)
	}
	return nil
}

// unguard removes the apostrophe that WriteTable puts before text that looks like a formula.
func unguard(cell []byte) []byte { return sheet.Unguard(cell) }
