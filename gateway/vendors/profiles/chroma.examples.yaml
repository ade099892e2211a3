# What the profile reads from each route. `memwarden check --profile chroma` runs these.
# Replies are the real server's, but for that of search, which follows its OpenAPI file.
examples:
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/add
    body:
      ids: [a, b]
      documents: [Prefers green tea, Lives in Denver]
      metadatas: [{user_id: alice}, null]
      embeddings: [[1.0], [0.5]]
    expect:
      action: write
      asks:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers green tea
          scope:
            collection: 00000000-0000-4000-8000-000000000001
            tenant: default_tenant
            database: default_database
            user_id: alice
        - id: 00000000-0000-4000-8000-000000000001/b
          content: Lives in Denver
          scope: {collection: 00000000-0000-4000-8000-000000000001, tenant: default_tenant, database: default_database}
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/upsert
    body: {ids: [a], documents: [Prefers green tea], metadatas: [{user_id: alice}], embeddings: [[1.0]]}
    expect:
      action: write
      asks:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers green tea
          scope:
            collection: 00000000-0000-4000-8000-000000000001
            tenant: default_tenant
            database: default_database
            user_id: alice
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/update
    body: {ids: [a], documents: [Prefers black tea], embeddings: [[1.0]]}
    expect:
      action: update
      asks:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers black tea
          scope: {collection: 00000000-0000-4000-8000-000000000001, tenant: default_tenant, database: default_database}
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/delete
    body: {ids: [a, b]}
    expect:
      action: forget
      asks:
        - id: 00000000-0000-4000-8000-000000000001/a
          scope: {collection: 00000000-0000-4000-8000-000000000001, tenant: default_tenant, database: default_database}
        - id: 00000000-0000-4000-8000-000000000001/b
          scope: {collection: 00000000-0000-4000-8000-000000000001, tenant: default_tenant, database: default_database}
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/delete
    body: {where: {user_id: alice}}
    expect:
      action: container_forget
      asks:
        - scope:
            tenant: default_tenant
            database: default_database
            collection: 00000000-0000-4000-8000-000000000001
            where: '{"user_id":"alice"}'
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/delete
    body: {ids: [a], where: {user_id: alice}}
    expect: {action: prose}
  - request: DELETE /api/v2/tenants/default_tenant/databases/default_database/collections/notes
    expect:
      action: container_forget
      asks: [{scope: {tenant: default_tenant, database: default_database, collection_name: notes}}]
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/get
    body: {ids: [a]}
    reply:
      body:
        ids: [a]
        embeddings: null
        documents: [Prefers black tea]
        uris: null
        metadatas: [{user_id: alice}]
        include: [documents, metadatas]
    expect:
      action: read
      asks:
        - id: 00000000-0000-4000-8000-000000000001/a
          scope: {collection: 00000000-0000-4000-8000-000000000001, tenant: default_tenant, database: default_database}
      records:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers black tea
          scope: {collection: 00000000-0000-4000-8000-000000000001, user_id: alice}
      stored:
        scope:
          collection: 00000000-0000-4000-8000-000000000001
          tenant: default_tenant
          database: default_database
          user_id: alice
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/query
    body: {where: {user_id: alice}, query_embeddings: [[1.0], [0.5]], n_results: 10}
    reply:
      body:
        ids: [[a], [a]]
        embeddings: null
        documents: [[Prefers black tea], [Prefers black tea]]
        uris: null
        metadatas: [[{user_id: alice}], [{user_id: alice}]]
        distances: [[0.0], [0.25]]
        include: [documents, metadatas]
    expect:
      action: read
      asks:
        - scope:
            tenant: default_tenant
            database: default_database
            collection: 00000000-0000-4000-8000-000000000001
            user_id: alice
      records:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers black tea
          scope: {collection: 00000000-0000-4000-8000-000000000001, user_id: alice}
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers black tea
          scope: {collection: 00000000-0000-4000-8000-000000000001, user_id: alice}
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections/00000000-0000-4000-8000-000000000001/search
    body: {searches: [{}]}
    reply: {body: {ids: [[a]], documents: [[Prefers green tea]], scores: [[0.5]], select: [['#document', '#score']]}}
    expect:
      action: read
      asks:
        - scope: {tenant: default_tenant, database: default_database, collection: 00000000-0000-4000-8000-000000000001}
      records:
        - id: 00000000-0000-4000-8000-000000000001/a
          content: Prefers green tea
          scope: {collection: 00000000-0000-4000-8000-000000000001}
  - {request: POST /api/v2/reset, expect: {action: refuse}}
  - {request: POST /api/v2/tenants/a-tenant/databases/a-database/collections/a-collection/fork, expect: {action: prose}}
  - request: POST /api/v2/tenants/a-tenant/databases/a-database/collections/a-collection/functions/attach
    expect: {action: prose}
  - request: POST /api/v2/tenants/a-tenant/databases/a-database/collections/a-collection/attached_functions/a-name/detach
    expect: {action: prose}
  - {request: DELETE /api/v2/tenants/a-tenant/databases/a-database, expect: {action: prose}}
  - request: GET /api/v2/tenants/a-tenant/databases/a-database/collections/x
    expect: {action: pass, asks: [{scope: {tenant: a-tenant, database: a-database}}]}
  - request: PUT /api/v2/tenants/a-tenant/databases/a-database/collections/a-collection
    expect: {action: pass, asks: [{scope: {tenant: a-tenant, database: a-database}}]}
  - request: POST /api/v2/tenants/default_tenant/databases/default_database/collections
    expect: {action: pass, asks: [{scope: {tenant: default_tenant, database: default_database}}]}
  - request: GET /api/v2/tenants/a-tenant/databases/a-database/collections_count
    expect: {action: pass, asks: [{scope: {tenant: a-tenant, database: a-database}}]}
  - request: GET /api/v2/tenants/a-tenant/databases/a-database
    expect: {action: pass, asks: [{scope: {tenant: a-tenant, database: a-database}}]}
  - {request: GET /api/v2/tenants/a-tenant/databases, expect: {action: pass, asks: [{scope: {tenant: a-tenant}}]}}
  - {request: GET /api/v2/tenants/a-tenant, expect: {action: pass, asks: [{scope: {tenant: a-tenant}}]}}
  - {request: POST /api/v2/tenants, expect: {action: pass}}
  - {request: GET /api/v2/collections/a-crn, expect: {action: pass}}
  - {request: GET /api/v2/auth/identity, expect: {action: pass}}
  - {request: GET /api/v2/healthcheck, expect: {action: pass}}
  - {request: GET /api/v2/heartbeat, expect: {action: pass}}
  - {request: GET /api/v2/pre-flight-checks, expect: {action: pass}}
  - {request: GET /api/v2/version, expect: {action: pass}}
