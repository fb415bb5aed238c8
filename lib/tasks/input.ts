interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Result<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The part of Standard Schema that tasks use. Schemas of Zod, Valibot, ArkType and others have it. */
export interface InputSchema<Input, Output> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Result<Output> | Promise<Result<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

const MOST_ISSUES_NAMED = 5;

function inWords({ message, path = [] }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return `${["input", ...keys].join(".")}: ${message}`;
}

export async function validated<Output>(
  task: { name: string; input: InputSchema<unknown, Output> },
  input: unknown,
): Promise<{ value: Output } | { fault: string }> {
  const result = await task.input["~standard"].validate(input);
  if (!result.issues) return { value: result.value };
  const issues = result.issues.slice(0, MOST_ISSUES_NAMED).map(inWords).join("; ");
  return { fault: `The input of the task ${task.name}, as JSON, is invalid. ${issues}` };
}
