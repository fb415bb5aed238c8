import type { ReactElement, ReactNode } from "react";
import type { Listing, ListOptions } from "../../../../shared/client/types.ts";
import type { Credential, SigningSecret } from "../../../../shared/contract/secrets.ts";
import { usePagedList } from "../api/paged-list.ts";
import { POLL_MS } from "../api/polling.ts";
import { tookEffect } from "../api/writes.ts";
import { TypedFilter } from "../filters/filter-fields.tsx";
import { TagLink } from "../triggers/trigger-labels.tsx";
import { useAddressQuery } from "../ui/address-query.ts";
import { Confirm } from "../ui/dialog.tsx";
import { ListView } from "../ui/list-view.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Fact } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";

type Secret = Credential | SigningSecret;

interface SecretListProps<Row extends Secret> {
  /** Such as "signing secret". */
  noun: string;
  label: string;
  group(): { list(options: ListOptions & { tag?: string }): Listing<Row>; delete(id: string): Promise<void> };
  /** Why to make the first one. */
  advice: string;
  detail: { name: string; of(row: Row): ReactNode };
  effectOfDeleting: string;
  /** Stands before Delete. */
  action?(row: Row): ReactNode;
}

/** A project's credentials or signing secrets. It may have one for each customer, so they are found by tag. */
export function SecretList<Row extends Secret>(props: SecretListProps<Row>): ReactElement {
  const { noun, label, group, advice, detail, effectOfDeleting, action } = props;
  const { values, change } = useAddressQuery(["tag"]);
  const list = usePagedList([label, values], (options) => group().list({ ...options, ...values }), {
    pageSize: 50,
    pollMs: () => POLL_MS.slow,
  });
  const columns: Column[] = [
    { name: "Applies to", width: "rest" },
    { name: detail.name, width: "wide" },
    { name: "Actions", width: action ? "medium" : "narrow", isUnlabelled: true },
  ];
  const empty = <Empty title={`No ${noun}s`}>{values.tag ? "None has this tag." : advice}</Empty>;

  async function remove({ id }: Row): Promise<void> {
    await tookEffect(group().delete(id));
    toast(`Deleted the ${noun}.`);
  }

  const confirmDelete = (row: Row, close: () => void): ReactElement => (
    <Confirm
      title={`Delete this ${noun}?`}
      confirmLabel={`Delete ${noun}`}
      danger
      onConfirm={() => remove(row)}
      onClose={close}
    >
      <dl className="facts inset">
        <Fact name="URL prefix">{row.urlPrefix}</Fact>
        <Fact name="Tag">{row.tag}</Fact>
        <Fact name={detail.name}>{detail.of(row)}</Fact>
      </dl>
      <p>{effectOfDeleting}</p>
    </Confirm>
  );

  return (
    <>
      <div className="filter-bar">
        <TypedFilter label="Find by tag" value={values.tag} onCommit={(tag) => change({ tag })} />
      </div>
      <div className="panel">
        <ListView list={list} empty={empty}>
          {(rows) => (
            <Table label={label} columns={columns}>
              {rows.map((row) => (
                <tr key={row.id}>
                  <td className="lead mono">
                    {row.urlPrefix} {row.tag && <TagLink tag={row.tag} />}
                  </td>
                  <td>{detail.of(row)}</td>
                  <td className="row-actions">
                    {action?.(row)}
                    <DialogButton
                      className="small bad-text"
                      aria-label={`Delete the ${noun} for ${row.tag ?? row.urlPrefix}`}
                      dialog={(close) => confirmDelete(row, close)}
                    >
                      Delete
                    </DialogButton>
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </ListView>
      </div>
    </>
  );
}
