import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { toastError } from "./toast.tsx";

type Step<Result> = () => Promise<Result>;

interface Question {
  title: string;
  /** What someone else has done, with their values. */
  details: ReactNode;
  confirmLabel: string;
  /** Goes on in spite of it, and may object again. */
  proceed: Step<unknown>;
}

/** Thrown by an action that finds things other than the user saw them. The user is asked. */
export class Objection extends Error {
  readonly question: Question;
  readonly id = crypto.randomUUID();

  constructor(question: Question) {
    super("Someone else changed it first, so nothing was done.");
    this.question = question;
  }
}

export interface Action {
  start(): void;
  isPending: boolean;
  error: Error | null;
  objection: Objection | undefined;
  /** Answers the objection. */
  proceed(): void;
  withdraw(): void;
}

/**
 * A change that the user asks for. `onDone` is called only while the form is still on screen. Once it has gone,
 * a failure is reported over the page, under `name`.
 */
export function useAction<Result>(
  name: string,
  run: Step<Result>,
  onDone?: (result: Result) => void,
): Action {
  const [objection, setObjection] = useState<Objection>();
  const isShown = useRef(true);
  useEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  const { mutate, reset, isPending, error } = useMutation({
    mutationFn: async (step: Step<Result>) => step(),
    onSuccess(result) {
      setObjection(undefined);
      if (isShown.current) onDone?.(result);
    },
    onError(failure) {
      if (!isShown.current) toastError(failure, name);
      else if (failure instanceof Objection) setObjection(failure);
    },
  });
  return {
    start: () => mutate(run),
    isPending,
    error: error instanceof Objection ? null : error,
    objection,
    proceed: () => mutate(objection?.question.proceed as Step<Result>),
    withdraw() {
      setObjection(undefined);
      if (!isPending) reset();
    },
  };
}
