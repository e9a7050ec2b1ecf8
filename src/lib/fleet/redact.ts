const hidden = '<redacted>';

/** Each keeps its first group, which says what was there. */
const secrets: readonly RegExp[] = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\s\S]{0,20000}?(?=-----END|$)/g,
  /(:\/\/)[^\s/"]{1,400}(?=@)/g,
  // A proxy's password, as typed: with a slash in it, or with no scheme before it. An image's name is neither.
  /(:\/\/|^|[\s"=])[^\s"=@/:]{1,200}:(?!\d+\/|\/\/)[^\s"]{1,400}(?=@(?!sha\d{3}:)[\w[])/g,
  /(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  /(\b(?:sha256~))[\w-]{8,}/g,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+/g,
  /((?:password|passwd|token|secret_?key|client-key-data)\\*"?\s{0,3}[=:]\s{0,3}\\*"?)[^\s",\\]+/gi,
  /(_PROXY\\*"?\s{0,3}[=:]\s{0,3}\\*"?)[^\s"@/]{1,400}(?=@)/gi,
  /(<powershell>)[\s\S]{0,50000}?(?=<\/powershell>|$)/g,
];

/** Hides what looks like a secret in text that is not ours, such as a log. */
export function redact(text: string): string {
  return secrets.reduce((left, pattern) => left.replace(pattern, `$1${hidden}`), text);
}
