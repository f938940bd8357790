-- Starts `fcce lsp` for specifications, and for properties that lie beside one.
vim.filetype.add({
  extension = {
    stl = "estelle",
    properties = function(path)
      return vim.fn.glob(vim.fs.dirname(path) .. "/*.stl") ~= "" and "estelle_properties" or "jproperties"
    end,
  },
})

vim.api.nvim_create_autocmd("FileType", {
  pattern = { "estelle", "estelle_properties" },
  callback = function(event)
    vim.bo.syntax = "pascal"
    vim.lsp.start({ name = "fcce", cmd = { "fcce", "lsp" }, root_dir = vim.fs.dirname(event.file) })
  end,
})
