# Chroma's HTTP API, v2. See docs/vendors/chroma.md.
name: chroma
description: A vector store. Writes and deletes are batches, and replies are columns.

credential_headers: [authorization, x-chroma-token]

scope:
  # user_id is the metadata field of that name. where and where_document are the filters of a delete, as JSON.
  dimensions: [tenant, database, collection, user_id, collection_name, where, where_document]
  filters: [collection_name, where, where_document]
  uuids: [collection]
  levels: {user: [user_id], collection: [collection]}
  owner: [collection, user_id]

kinds:
  record:
    record:
      # A collection's id is unique, and a single server takes it under any tenant and database.
      address: {collection: collection, id: id}
      # A record that has only a vector is known by its id.
      content: not_null(document, id && ['no document', id])
      scope: {collection: collection, user_id: label(metadata.user_id)}
    copies: false
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: POST /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ collection }}/get
      body: {ids: ["{{ id }}"], include: [documents, metadatas, embeddings, uris]}
      batch: {at: body.ids, size: 1000}
      record: &rows "rows({id: body.ids, document: body.documents, metadata: body.metadatas, embedding: body.embeddings, uri: body.uris})"
      absent:
        test: >-
          (status == `200` && body.ids == `[]`)
          || (status == `404` && body.error == 'NotFoundError' && starts_with(body.message, 'Collection ['))
    absent_reply: {status: 404, body: {error: NotFoundError, message: The record does not exist.}}
    resolve:
      scope: {user_id: label(item.metadata.user_id)}
      omits_nulls: true
    surfaces:
      list:
        call: POST /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ scope.collection }}/get
        body:
          where: "{{ scope.where && parse(scope.where) || scope.user_id && {user_id: scope.user_id} }}"
          where_document: "{{ parse(scope.where_document) }}"
          limit: 300
        numbers: [user_id]
        same_as_get: true
        records: *rows
        limit: 300
        pager: {type: offset, at: body.offset, size_at: body.limit}
        absent: {status: 404, body: {error: NotFoundError}}
    listing: list
    create:
      call: POST /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ collection }}/add
      body: {ids: ["{{ id }}"], documents: ["{{ content }}"], metadatas: [{user_id: "{{ scope.user_id }}"}], embeddings: [[1]]}
    delete:
      call: POST /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ collection }}/delete
      body: {ids: ["{{ id }}"]}
      batch: {at: body.ids, size: 1000}
      only_if:
        body.where: "{{ record.metadata && pairs(record.metadata) | @[1] && {\"$and\": @} || @[0] }}"
        # The server fails on a pattern of more than 50,000 bytes.
        body.where_document: "{{ record.document && {\"$contains\": head(record.document, `10000`)} || `null` }}"
    restore:
      call: POST /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ collection }}/add
      body:
        ids: ["{{ id }}"]
        embeddings: ["{{ record.embedding }}"]
        documents: "{{ [record.document] }}"
        metadatas: "{{ [record.metadata] }}"
        uris: "{{ [record.uri] }}"
    residue: [&queue "the text and the vector, in the table embeddings_queue until the server trims it"]
    storage: {chroma_queue: [*queue]}
    not_checked:
      - the vector index, other than through the reads that clients make
      - the full-text index and freed pages of the server's SQLite file
      - forks of the collection

routes:
  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/add
    action: write
    if_exists: ignore
    <<: &batch
      fields: [ids, embeddings, documents, metadatas, uris]
      items: "rows({id: body.ids, document: body.documents, metadata: body.metadatas})"
      address: &in_batch {collection: uuid(path.collection), id: item.id}
      scope: {tenant: path.tenant, database: path.database, user_id: label(item.metadata.user_id)}

  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/upsert
    action: write
    if_exists: update
    <<: *batch
    # Without a document, the old one stays.
    record: &changed "{document: item.document, metadata: item.metadata}"
    # A null removes a field.
    may_drop: &cleared "contains(keys(item.metadata), 'user_id') && !label(item.metadata.user_id) && ['user_id'] || `null`"

  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/update
    action: update
    <<: *batch
    record: *changed
    may_drop: *cleared
    missing: {body: {}}

  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/delete
    when: body.ids && !(body.where || body.where_document)
    action: forget
    fields: [ids, where, where_document, limit]
    items: body.ids
    address: {collection: uuid(path.collection), id: item}
    scope: &database {tenant: path.tenant, database: path.database}
    success: {body: {deleted: "{{ count }}"}}

  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/delete
    when: (body.where || body.where_document) && body.ids == `null` && body.limit == `null`
    action: container_forget
    fields: [ids, where, where_document, limit]
    scope:
      <<: &collection {<<: *database, collection: uuid(path.collection)}
      where: body.where && to_string(body.where)
      where_document: body.where_document && to_string(body.where_document)

  # A filter together with ids or a limit takes only some of the records that it selects.
  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/delete", action: prose}

  - match: DELETE /api/v2/tenants/{tenant}/databases/{database}/collections/{name}
    action: container_forget
    scope: {<<: *database, collection_name: path.name}
    lookup:
      call: GET /api/v2/tenants/{{ scope.tenant || 'default_tenant' }}/databases/{{ scope.database || 'default_database' }}/collections/{{ scope.collection_name }}
      scope: {tenant: body.tenant, database: body.database, collection: body.id}

  - match: POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/get
    action: read
    address: {collection: uuid(path.collection), id: "length(body.ids) == `1` && body.ids[0] || `null`"}
    scope: &asked {<<: *collection, user_id: 'text(body.where.user_id) || text(body.where.user_id."$eq")'}
    collections: &table
      - at: body
        columns:
          {id: ids, document: documents, metadata: metadatas, embedding: embeddings, uri: uris, distance: distances, score: scores}
        content: document
    pager: {type: offset, at: body.offset, size_at: body.limit}

  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/query", action: read, scope: *asked, collections: *table}
  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/search", action: read, scope: *collection, collections: *table}

  - match: POST /api/v2/reset
    action: refuse
    because: It deletes everyone's records with no check; send it to the server directly.

  # These copy or delete records in ways that are not followed.
  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/fork", action: prose}
  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/functions/attach", action: prose}
  - {match: "POST /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}/attached_functions/{name}/detach", action: prose}
  - {match: "DELETE /api/v2/tenants/{tenant}/databases/{database}", action: prose}

  - {match: "GET /api/v2/tenants/{tenant}/databases/{database}/collections/{rest*}", action: pass, scope: *database}
  - {match: "PUT /api/v2/tenants/{tenant}/databases/{database}/collections/{collection}", action: pass, scope: *database}
  - {match: "* /api/v2/tenants/{tenant}/databases/{database}/collections", action: pass, scope: *database}
  - {match: "GET /api/v2/tenants/{tenant}/databases/{database}/collections_count", action: pass, scope: *database}
  - {match: "GET /api/v2/tenants/{tenant}/databases/{database}", action: pass, scope: *database}
  - {match: "* /api/v2/tenants/{tenant}/databases", action: pass, scope: {tenant: path.tenant}}
  - {match: "* /api/v2/tenants/{tenant}", action: pass, scope: {tenant: path.tenant}}
  - {match: POST /api/v2/tenants, action: pass}
  - {match: "GET /api/v2/collections/{crn}", action: pass}
  - {match: GET /api/v2/auth/identity, action: pass}
  - {match: GET /api/v2/healthcheck, action: pass}
  - {match: GET /api/v2/heartbeat, action: pass}
  - {match: GET /api/v2/pre-flight-checks, action: pass}
  - {match: GET /api/v2/version, action: pass}
