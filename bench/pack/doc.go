// Package pack measures the packer on public lifetime tables.
package pack
