package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Source is a user's file, unpacked. Its form is known by its content, not by its name.
type Source struct {
	*bufio.Reader
	Path string
	file *os.File
}

// maxLine bounds a line, far above any real one.
const maxLine = 16 << 20

// OpenSource opens a plain or gzipped file, or a zip archive of one file.
func OpenSource(name string) (*Source, error) {
	file, err := os.Open(name)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: %w; check the path", name, cause.Err)
	}
	s := &Source{Path: name, file: file}
	s.wrap(file)
	var inner io.Reader
	switch _, err = s.Peek(1); {
	case errors.Is(err, io.EOF):
		err = errors.New("the file is empty")
	case s.StartsWith("\x1f\x8b"):
		inner, err = gzip.NewReader(s.Reader)
	case s.StartsWith("PK\x03\x04"):
		inner, err = onlyMember(file)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if inner != nil {
		s.wrap(inner)
	}
	return s, nil
}

func (s *Source) wrap(r io.Reader) { s.Reader = bufio.NewReaderSize(r, 64<<10) }

// StartsWith reports whether the unread content starts with a signature.
func (s *Source) StartsWith(signature string) bool {
	head, _ := s.Peek(len(signature)) // a failure comes again at the next read
	return string(head) == signature
}

// Close closes the file.
func (s *Source) Close() { s.file.Close() }

func onlyMember(file *os.File) (io.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, err
	}
	var members []*zip.File
	for _, member := range archive.File {
		if !member.FileInfo().IsDir() && !strings.HasPrefix(path.Base(member.Name), ".") {
			members = append(members, member)
		}
	}
	if len(members) != 1 {
		return nil, fmt.Errorf("the archive holds %d files; unpack the one to read, or save a workbook as CSV", len(members))
	}
	return members[0].Open()
}

// lines returns the source's lines, whatever their byte-order mark and their ends.
func (s *Source) lines() *bufio.Scanner {
	scanner := bufio.NewScanner(transform.NewReader(s, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		searched := line
		if advance == 0 && len(data) > 0 {
			searched = data[:len(data)-1]
		}
		if end := bytes.IndexByte(searched, '\r'); end >= 0 { // a line that ends in CR alone
			return end + 1, data[:end], nil
		}
		return advance, line, err
	})
	return scanner
}
