type Environment = Readonly<Record<string, string | undefined>>;

/** `$${`, a whole reference with or without a default, or the start of something that only looks like one. */
const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-((?:(?!\$\{)[^}])*))?\})?/g;

/** Fills each `${NAME}` and `${NAME:-default}` in from the environment. */
export function withVariables(
  text: string,
  environment: Environment,
  onProblem: (message: string) => void,
): string {
  return text.replace(REFERENCE, (reference, name: string | undefined, fallback: string | undefined) => {
    if (reference === "$${") return "${";
    const value = name && Object.hasOwn(environment, name) ? environment[name] : undefined;
    if (value?.trim()) return value;
    if (fallback !== undefined) return fallback;
    if (value !== undefined) {
      onProblem(`the environment variable ${name} is empty. If it may be, write \${${name}:-}`);
    } else {
      const problem = name
        ? `the environment variable ${name} is not set`
        : "${ must be followed by a variable's name, optionally :- and a plain default, and a closing brace";
      onProblem(`${problem}. To send the text as it is, write $\${`);
    }
    return reference;
  });
}
