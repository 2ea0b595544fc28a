//! Checks that the links, commands and flags in the manual exist, and that each directive and flag
//! is documented.

use las_lsp_client::{Buffer, Client, to_uri};
use serde_json::json;

use super::page::{Page, get_repository_root, read_file};
use crate::*;

#[test]
fn each_link_resolves() {
    for page in Page::load_all() {
        let prose = page.extract_prose();
        for link in prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let mut path = Path::new(&page.path).to_owned();
            if !file.is_empty() {
                path.set_file_name(file);
            }
            let resolves = link.starts_with("https://")
                || get_repository_root().join(&path).exists()
                    && (anchor.is_empty()
                        || Page::from_path(path.to_str().unwrap())
                            .list_anchors()
                            .contains(&anchor.into()));
            assert!(resolves, "{}: {link}", page.path);
        }
    }
}

#[test]
fn readme_links_to_each_page() {
    let readme = read_file("README.md");
    for page in Page::load_all().iter().filter(|page| page.path != "README.md") {
        assert!(readme.contains(&format!("]({}", page.path)), "{}", page.path);
    }
}

#[test]
fn each_command_in_a_sentence_or_table_exists_with_its_flags() {
    let makefile = read_file("Makefile");
    for page in Page::load_all() {
        for code in page.extract_prose().split('`').skip(1).step_by(2) {
            match &code.split(' ').collect::<Vec<_>>()[..] {
                ["make", target, ..] => {
                    assert!(makefile.contains(&format!("\n{target}:")), "{}: {code}", page.path);
                }
                ["las", command, arguments @ ..] => {
                    let help = TestProject::new("").run_las(&format!("{command} --help")).stdout;
                    assert!(help.contains("Usage:"), "{}: {code}", page.path);
                    for flag in arguments.iter().filter(|argument| argument.starts_with("--")) {
                        let name = flag.split('=').next().unwrap();
                        assert!(help.contains(name), "{}: {code}", page.path);
                    }
                }
                _ => {}
            }
        }
    }
}

#[test]
fn each_directive_and_flag_is_documented() {
    let (language, command_line) =
        (read_file("docs/language.md"), read_file("docs/command-line.md"));
    let unsupported = ["#opt", "#optimal_ordering", "#minimise", "#maximise"];
    for keyword in
        las_syntax::iter_directive_keywords().filter(|keyword| !unsupported.contains(keyword))
    {
        assert!(language.contains(keyword), "{keyword}");
    }
    for name in las_task::flags::FLAGS.iter().flat_map(|flag| flag.names) {
        assert!(command_line.contains(&format!("`{name}")), "{name}");
    }
}

#[test]
fn server_sends_documented_protocol_fields() {
    let options =
        json!({ "drawsMarks": true, "drawsPreview": true, "syncsFiles": false, "settings": {} });
    let parameters = json!({ "capabilities": {}, "initializationOptions": options });
    let mut client = Client::start_server(LAS.as_ref(), parameters).unwrap();
    let project = TestProject::new(PETS_TASK);
    let buffer = Buffer::new(to_uri(&project.path().join("task.las")), PETS_TASK);
    client.open_document(&buffer).unwrap();
    client.execute_command("las.learn", json!([buffer.uri])).unwrap();
    let messages = json!({
        "InitializationOptions": options,
        "Result": client.wait_for_message("las/result", |it| it["running"] == false).unwrap(),
        "Marks": client.wait_for_message("las/marks", |it| it["running"] == false).unwrap(),
        "Space": client.execute_command("las.previewSpace", json!([buffer.uri])).unwrap(),
    });

    let page = Page::from_path("docs/protocol.md");
    for block in page.parse_blocks().iter().filter(|block| block.language == "ts") {
        let message = &messages[block.text.split(' ').nth(1).unwrap()];
        for field in block.text.lines().filter_map(|line| line.strip_prefix("  ")) {
            let name = field.split(['?', ':']).next().unwrap();
            assert!(
                message.get(name).is_some(),
                "{}: `{name}` is not in {message}",
                block.location
            );
        }
    }
}
