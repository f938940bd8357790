"""The Lark grammar of Estelle, as package data."""
