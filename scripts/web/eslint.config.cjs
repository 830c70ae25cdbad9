// ESLint's recommended rules for the status page, and a few more.
module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: {sourceType: "script", globals: require("globals").browser},
    rules: {
      "eqeqeq": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"]
        .map((property) => ({property, message: "A name must stay text."}))],
    },
  },
];
